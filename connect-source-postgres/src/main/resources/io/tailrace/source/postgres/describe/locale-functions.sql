-- The built-in functions whose result depends on more of a locale than on where its characters end,
-- or on nothing of it. A fixed one takes the database's locale whatever its arguments' collation.
SELECT json_build_object('oid', oid, 'aspect', nullif(aspect, ''), 'fixed', proname ~ '^jsonb_|record|to_ts|^ts_')
FROM pg_proc, LATERAL (SELECT CASE
  WHEN proname ~ '^(text_?|bttext|bpchar_?|name|btname|btarray|array_|btrecord|record_|jsonb_)(name|text)?(lt|le|gt|ge|cmp|larger|smaller)(name|text)?$'
    OR proname = 'array_sort' OR proname = 'width_bucket' AND pronargs = 2 THEN 'ORDER'
  WHEN proname ~ '^(lower|upper|initcap|casefold)$' AND prorettype = 'text'::regtype
    OR proname ~ 'icn?like$|regex|to_ts(vector|query)$|^ts_(headline|lexize|rewrite)$'
    OR proname = 'substring' AND proargtypes[1] = 'text'::regtype THEN 'LETTERS'
  WHEN proname ~ '^(ascii|chr|to_ascii|unistr|textsend)$|_pattern_|^hash(text|bpchar|name|_array|_record)|^jsonb_hash'
    OR proname ~ '^(md5|octet_length|bit_length)$' AND proargtypes[0] IN ('text'::regtype, 'bpchar'::regtype) THEN 'ENCODING'
  WHEN proname ~ '^(textcat|texteq|textne)$' THEN ''
  END) a (aspect)
WHERE oid < 16384 AND aspect IS NOT NULL
