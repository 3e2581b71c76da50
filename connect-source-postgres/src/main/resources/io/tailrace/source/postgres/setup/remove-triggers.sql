DROP EVENT TRIGGER IF EXISTS tailrace_ddl_command_end;
DROP EVENT TRIGGER IF EXISTS tailrace_sql_drop;
DROP EVENT TRIGGER IF EXISTS tailrace_table_rewrite;
