<?xml version="1.0" encoding="UTF-8"?>
<!-- Builds one zip per connector in the Confluent Hub layout, with its SHA-512. Run by pom.xml. -->
<project default="plugins">
  <macrodef name="plugin">
    <attribute name="module"/>
    <attribute name="type"/>
    <attribute name="title"/>
    <sequential>
      <local name="folder"/>
      <local name="jars"/>
      <property name="folder" value="tailrace-@{module}-${project.version}"/>
      <loadfile property="jars" srcFile="../@{module}/target/classpath.txt" encoding="UTF-8"/>
      <copy file="src/manifest.json" tofile="target/manifests/@{module}.json" overwrite="true">
        <filterset>
          <filter token="name" value="@{module}"/>
          <filter token="version" value="${project.version}"/>
          <filter token="title" value="@{title}"/>
          <filter token="type" value="@{type}"/>
        </filterset>
      </copy>
      <delete file="target/${folder}.zip"/>
      <zip destfile="target/${folder}.zip" compress="false">
        <zipfileset file="target/manifests/@{module}.json" fullpath="${folder}/manifest.json"/>
        <zipfileset dir=".." includes="LICENSE README.md" prefix="${folder}/doc"/>
        <mappedresources>
          <path path="${jars}">
            <pathelement location="../@{module}/target/@{module}-${project.version}.jar"/>
          </path>
          <chainedmapper>
            <flattenmapper/>
            <globmapper from="*" to="${folder}/lib/*"/>
          </chainedmapper>
        </mappedresources>
      </zip>
      <checksum file="target/${folder}.zip" algorithm="SHA-512" fileext=".sha512" format="MD5SUM"
                forceOverwrite="true"/>
    </sequential>
  </macrodef>

  <target name="plugins">
    <plugin module="connect-source-postgres" type="source" title="Tailrace PostgreSQL source"/>
    <plugin module="connect-source-mssql-ct" type="source" title="Tailrace SQL Server source"/>
    <plugin module="connect-source-cockroach" type="source" title="Tailrace CockroachDB source"/>
    <plugin module="connect-sink-postgres" type="sink" title="Tailrace PostgreSQL sink"/>
  </target>
</project>
