package io.tailrace.testing.project;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String CORE = "io.tailrace.core..";
  private static final String POSTGRES_CLIENT = "io.tailrace.postgres..";
  private static final String CLI = "io.tailrace.cli..";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/testing/"))
          .importPackages("io.tailrace");

  @Test
  void noConnectorDependsOnAnother() {
    slices()
        .matching("io.tailrace.(source|sink).(*)..")
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @Test
  void theCoreKnowsNoDatabase() {
    classes()
        .that()
        .resideInAPackage(CORE)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            CORE,
            "",
            "java..",
            "javax..",
            "org.apache.kafka..",
            "com.fasterxml..",
            "org.slf4j..",
            "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void thePostgresClientKnowsNoConnector() {
    noClasses()
        .that()
        .resideInAPackage(POSTGRES_CLIENT)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.tailrace.source..", "io.tailrace.sink..")
        .check(PRODUCT);
  }

  @Test
  void pluginsNeedNeitherTheCommandNorAWorkersInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackage(CLI)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            CLI, "org.apache.kafka.connect.runtime..", "org.apache.kafka..internals..")
        .check(PRODUCT);
  }

  @Test
  void packagesOfTheCoreAndOfTheCommandFormNoCycle() {
    slices().matching("io.tailrace.core.(*)..").should().beFreeOfCycles().check(PRODUCT);
    slices().matching("io.tailrace.cli.(*)..").should().beFreeOfCycles().check(PRODUCT);
  }
}
