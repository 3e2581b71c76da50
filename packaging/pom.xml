<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.tailrace</groupId>
    <artifactId>tailrace</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>packaging</artifactId>
  <packaging>pom</packaging>
  <description>One plugin zip per connector.</description>

  <dependencies>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>connect-source-postgres</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>connect-source-mssql-ct</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>connect-source-cockroach</artifactId>
    </dependency>
    <dependency>
      <groupId>io.tailrace</groupId>
      <artifactId>connect-sink-postgres</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <ant antfile="plugins.xml"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
