package jar;

import assignor.kafka.broker.Faults;
import assignor.kafka.consumer.CooperativeWeighted;
import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.Failure;
import assignor.kafka.internal.Pool;
import assignor.kafka.internal.Request;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.ConsumerGroupPartitionAssignor;

/**
 * Calls the jar's classes without a broker, on the cases of standard input, one in each line. The
 * first argument names the job, and any others are settings as KEY=VALUE.
 */
public final class Run {
    private final Map<String, String> settings = new HashMap<>();
    /** All threads share one object of each class, as a broker's do. */
    private final Map<String, Object> instances = new ConcurrentHashMap<>();
    private final List<Case> cases =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
            .lines().map(Case::parse).toList();

    private Run() {}

    public static void main(String[] arguments) throws Exception {
        Run run = new Run();
        for (int at = 1; at < arguments.length; at++) {
            String[] pair = arguments[at].split("=", 2);
            run.settings.put(pair[0], pair[1]);
        }
        switch (arguments[0]) {
            case "assign" -> run.print(1, run::assign);
            case "assign-on-threads" -> run.print(4, run::assign);
            case "assign-unreadable" -> run.print(1, run::assignUnreadable);
            case "assign-as-homogeneous" -> run.print(1, run::assignAsHomogeneous);
            case "threads" -> run.countThreads();
            case "lead-blind" -> Leading.blind(run.cases);
            case "lead-and-stop" -> Leading.untilStopped(run.settings);
            case "memory" -> run.watchMemory();
            case "stop" -> compareStopped();
            default -> throw new IllegalArgumentException("unknown job " + arguments[0]);
        }
    }

    private Object assign(Case group) {
        return group.run(instance(group));
    }

    private Object assignUnreadable(Case group) {
        return group.coordinate((ConsumerGroupPartitionAssignor) instance(group), group.new Describer() {
            @Override
            public int numPartitions(Uuid topic) {
                throw new IllegalStateException("no metadata");
            }
        }, false);
    }

    private Object assignAsHomogeneous(Case group) {
        return group.coordinate((ConsumerGroupPartitionAssignor) instance(group), group.new Describer(), true);
    }

    /** Prints how many threads were started while the classes were made, configured and called. */
    private void countThreads() {
        var threads = ManagementFactory.getThreadMXBean();
        long before = threads.getTotalStartedThreadCount();
        cases.forEach(this::assign);
        System.out.println(threads.getTotalStartedThreadCount() - before);
    }

    /** A weighted leader remembers its group, so each case gets its own. */
    private Object instance(Case group) {
        return group.assignor().equals(CooperativeWeighted.class.getName())
            ? newInstance(group.assignor())
            : instances.computeIfAbsent(group.assignor(), this::newInstance);
    }

    private Object newInstance(String name) {
        try {
            Object instance = Class.forName(name).getConstructor().newInstance();
            if (instance instanceof Configurable configurable) {
                configurable.configure(settings);
            }
            return instance;
        } catch (ReflectiveOperationException error) {
            throw new IllegalArgumentException(name, error);
        }
    }

    /** Prints each case's result as a line of JSON. */
    private void print(int threads, Function<Case, Object> job) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            List<Callable<Object>> jobs = cases.stream().<Callable<Object>>map(group -> () -> job.apply(group)).toList();
            for (Future<Object> result : pool.invokeAll(jobs)) {
                System.out.println(Case.JSON.writeValueAsString(result.get()));
            }
        } finally {
            pool.shutdown();
        }
    }

    /** Prints the live bytes on the heap 11 times, with a tenth of the setting "calls" before each. */
    private void watchMemory() {
        int tenth = Integer.parseInt(settings.get("calls")) / 10;
        for (int call = 1; call <= 11 * tenth; call++) {
            assign(cases.get(call % cases.size()));
            if (call % tenth == 0) {
                System.gc();
                System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
            }
        }
    }

    /** Prints the processor time for a call that is stopped, and then for a whole one. */
    private static void compareStopped() {
        Pool pool = new Pool(256 << 20);
        Request slow = Faults.chain(10_000);
        pool.call(Faults.chain(10), Deadline.never());
        var threads = ManagementFactory.getThreadMXBean();
        for (long millis : new long[] {5, Long.MAX_VALUE}) {
            long before = threads.getCurrentThreadCpuTime();
            try {
                pool.call(slow, Deadline.after(millis));
            } catch (Failure failure) {
                System.err.println(failure.getMessage());
            }
            System.out.println(threads.getCurrentThreadCpuTime() - before);
        }
    }
}
