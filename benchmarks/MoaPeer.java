// Runs one of MOA's learners or detectors on rows already in memory. moa.py calls it.
//   learner CLI CSV RUNS   each row is features, then the class code or -1; prints CPU seconds per run, then predictions
//   detector CLI CSV       each row is 0 or 1; prints 0, 1 or 2 for stable, warning or change
import com.yahoo.labs.samoa.instances.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import moa.classifiers.Classifier;
import moa.classifiers.core.driftdetection.ChangeDetector;
import moa.core.Utils;
import moa.options.ClassOption;
import moa.options.OptionHandler;

public class MoaPeer {
    public static void main(String[] args) throws Exception {
        double[][] rows = Files.readAllLines(Path.of(args[2])).stream()
            .map(line -> Arrays.stream(line.split(",")).mapToDouble(Double::parseDouble).toArray())
            .toArray(double[][]::new);
        int[] answers = args[0].equals("learner") ? learn(args[1], rows, Integer.parseInt(args[3])) : detect(args[1], rows);
        System.out.println(Arrays.toString(answers));
        System.exit(0);  // RCD leaves a thread pool running.
    }

    static <T> T build(String cli, Class<T> kind) throws Exception {
        Object built = ClassOption.cliStringToObject(cli, kind, null);
        ((OptionHandler) built).prepareForUse();
        return kind.cast(built);
    }

    static int[] detect(String cli, double[][] rows) throws Exception {
        ChangeDetector detector = build(cli, ChangeDetector.class);
        int[] levels = new int[rows.length];
        for (int i = 0; i < rows.length; i++) {
            detector.input(rows[i][0]);
            levels[i] = detector.getChange() ? 2 : detector.getWarningZone() ? 1 : 0;
        }
        return levels;
    }

    static int[] learn(String cli, double[][] rows, int runs) throws Exception {
        int label = rows[0].length - 1;
        List<Attribute> attributes = new ArrayList<>();
        for (int k = 0; k < label; k++) attributes.add(new Attribute("x" + k));
        attributes.add(new Attribute("class", List.of("0", "1")));
        InstancesHeader header = new InstancesHeader(new Instances("rows", attributes, 0));
        header.setClassIndex(label);
        Instance[] instances = new Instance[rows.length];
        for (int i = 0; i < rows.length; i++) {
            instances[i] = new DenseInstance(1.0, rows[i].clone());
            instances[i].setDataset(header);
            instances[i].setClassValue(Math.max(rows[i][label], 0));
        }
        int[] predictions = new int[rows.length];
        double[] seconds = new double[runs];
        for (int run = 0; run < runs; run++) {
            Classifier learner = build(cli, Classifier.class);
            learner.setModelContext(header);
            long start = cpuTime(cli);
            for (int i = 0; i < rows.length; i++) {
                predictions[i] = Utils.maxIndex(learner.getVotesForInstance(instances[i]));
                if (rows[i][label] >= 0) learner.trainOnInstance(instances[i]);
            }
            seconds[run] = (cpuTime(cli) - start) / 1e9;
        }
        System.out.println(Arrays.toString(seconds));
        return predictions;
    }

    // This thread's time, which spares MOA the garbage collector's; but RCD runs its tests on other threads.
    static long cpuTime(String cli) {
        if (cli.contains("RCD")) return ProcessHandle.current().info().totalCpuDuration().get().toNanos();
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
}
