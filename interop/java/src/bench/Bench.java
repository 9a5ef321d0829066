package bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.utils.internals.AppInfoParser;
import org.apache.kafka.coordinator.group.api.assignor.PartitionAssignor;
import org.apache.kafka.coordinator.group.assignor.UniformAssignor;

/**
 * Times one of Kafka's assignors for interop/bench, whose peer.rs describes the conversation on
 * standard input and output. The one argument names the job.
 */
public final class Bench {
    private Bench() {}

    public static void main(String[] arguments) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Group group = null;
        Job job = null;
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] request = line.split(" ");
            String reply = "";
            switch (request[0]) {
                case "version" -> reply = version();
                case "group" -> {
                    group = Group.read(in, Integer.parseInt(request[1]), Integer.parseInt(request[2]));
                    job = job(arguments[0], group);
                }
                case "collect" -> System.gc();
                case "time" -> reply = time(job, Integer.parseInt(request[1]));
                case "result" -> reply = group.format(job.result());
                default -> throw new IllegalArgumentException("unknown request " + request[0]);
            }
            System.out.println(reply);
        }
    }

    private static Job job(String name, Group group) {
        return switch (name) {
            case "cooperative-sticky" -> new ClientAssign(new CooperativeStickyAssignor(), group);
            case "range" -> new ClientAssign(new RangeAssignor(), group);
            case "roundrobin" -> new ClientAssign(new RoundRobinAssignor(), group);
            case "round" -> new ClientRound(group);
            case "uniform" -> new BrokerAssign(new UniformAssignor(), group);
            case "jar-plugin" -> new BrokerAssign(fromJar("broker.Sticky", PartitionAssignor.class), group);
            case "jar-classic" ->
                new ClientAssign(fromJar("consumer.CooperativeSticky", ConsumerPartitionAssignor.class), group);
            default -> throw new IllegalArgumentException("unknown job " + name);
        };
    }

    /** Finds a class as Kafka does, so that the other jobs need no jar. */
    private static <T> T fromJar(String name, Class<T> type) {
        var settings = Map.of("class", "assignor.kafka." + name, "assignor.deadline.ms", "600000");
        var definition = new ConfigDef().define("class", ConfigDef.Type.CLASS, ConfigDef.Importance.LOW, "");
        return new AbstractConfig(definition, settings, false).getConfiguredInstance("class", type);
    }

    private static String time(Job job, int calls) {
        long[] nanoseconds = new long[calls];
        for (int call = 0; call < calls; call++) {
            job.reset();
            long start = System.nanoTime();
            job.call();
            nanoseconds[call] = System.nanoTime() - start;
        }
        return Arrays.stream(nanoseconds).mapToObj(Long::toString).collect(Collectors.joining(" "));
    }

    private static String version() {
        return "Apache Kafka " + AppInfoParser.getVersion() + " on JDK " + System.getProperty("java.version");
    }
}
