package io.tailrace.testing.benchmark;

import io.tailrace.cli.control.Cleanup;
import io.tailrace.testing.benchmark.Script.Workload;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Runs the chosen engines in turn, several times, and prints what they did. */
@Command(
    name = "benchmark",
    description = {
      "Measures Tailrace end to end beside PostgreSQL's own subscription and Debezium, on Linux.",
      "A workload is written while the source is not being read. The clock runs from the call that"
          + " starts or resumes reading until the target is equal and has its indexes."
    },
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    sortOptions = false)
public final class Benchmark implements Callable<Integer> {
  private static final List<String> SCRIPTS =
      List.of("bench", "pgbench", "hot", "wide", "tables", "recopy", "serial", "steady");

  /** The scale at which the bulk workload is one transaction. */
  private static final double SCALE_STEP = 0.004;

  @Mixin Options options = new Options();
  @Spec CommandSpec spec;

  public static void main(String[] args) {
    System.exit(new CommandLine(new Benchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException, SQLException {
    List<Script> scripts = chosenScripts();
    try (Cleanup cleanup = new Cleanup()) {
      Rig rig = new Rig(cleanup, options);
      for (int i = 1; i <= options.warmups; i++) {
        System.err.println("Warm-up " + i);
        runAll(rig, scripts, new Report());
      }
      Report report = new Report();
      for (int i = 1; i <= options.runs; i++) {
        System.err.println("Run " + i);
        runAll(rig, scripts, report);
      }
      System.out.printf(
          "%nPostgreSQL %s, Java %s, %d cores, scale %s; medians of %d runs, each ended equal.%n"
              + "Heap is the most in use after a collection. Records are JSON with schemas.%n%s",
          rig.postgresVersion(),
          System.getProperty("java.version"),
          Runtime.getRuntime().availableProcessors(),
          options.scale,
          options.runs,
          report.tables());
    }
    return 0;
  }

  private void runAll(Rig rig, List<Script> scripts, Report report)
      throws IOException, SQLException {
    for (Script script : scripts) {
      for (Contender contender : options.contenders) {
        if (script.has(Recopy.NAME) && contender != Contender.TAILRACE) {
          continue;
        }
        rig.provideWorkers(contender);
        if (options.primed) {
          run(rig, contender, Script.read("bench", SCALE_STEP), new Report());
        }
        run(rig, contender, script, report);
        rig.releaseWorkers(contender);
      }
    }
  }

  private void run(Rig rig, Contender contender, Script script, Report report)
      throws IOException, SQLException {
    try (Trial trial = new Trial(rig, options, contender, report)) {
      trial.run(script);
    }
  }

  private List<Script> chosenScripts() throws IOException {
    double steps = options.scale / SCALE_STEP;
    require(
        steps > 0.5 && Math.abs(steps - Math.rint(steps)) < 1e-6,
        "--scale must be a multiple of " + SCALE_STEP);
    require(
        options.runs > 0 && options.pipelines > 0 && options.seconds > 0,
        "--runs, --pipelines and --seconds must be at least 1");
    require(
        !options.alone || options.contenders.stream().allMatch(Contender::usesDebeziumsFormat),
        "--alone needs --engines of debezium, tailrace-to-debezium and debezium-to-tailrace");
    require(options.fresh || !options.primed, "--primed needs --fresh");
    List<Script> scripts = new ArrayList<>();
    for (String name : SCRIPTS) {
      scripts.add(Script.read(name, options.scale));
    }
    List<String> known =
        scripts.stream()
            .flatMap(script -> script.workloads().stream())
            .map(Workload::name)
            .filter(name -> !name.equals("rows"))
            .toList();
    if (options.workloads.contains("all")) {
      options.workloads = known;
    }
    require(known.containsAll(options.workloads), "--workloads must be of " + known);
    scripts.removeIf(
        s -> s.workloads().stream().map(Workload::name).noneMatch(options.workloads::contains));
    return scripts;
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), message);
    }
  }
}
