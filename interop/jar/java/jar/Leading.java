package jar;

import assignor.kafka.consumer.CooperativeWeighted;
import assignor.kafka.consumer.RateInterceptor;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The jobs of {@link Run} that watch a weighted leader's threads and its MBean from inside its JVM. */
final class Leading {
    private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final String WEIGHTED = CooperativeWeighted.class.getName();

    private Leading() {}

    /** Leads beside a socket that never answers. Prints each case's result once the leader has given up. */
    @SuppressWarnings("removal")
    static void blind(List<Case> cases) throws Exception {
        try (var silent = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"))) {
            Map<String, Object> settings = Map.of(
                "bootstrap.servers", "127.0.0.1:" + silent.getLocalPort(), "group.id", "blind", "client.id", "a",
                "request.timeout.ms", "100", "default.api.timeout.ms", "100");
            var interceptor = new RateInterceptor<>();
            interceptor.configure(settings);
            var assignor = new CooperativeWeighted();
            assignor.configure(settings);
            cases.get(0).run(assignor);
            assignor.onAssignment(
                new Assignment(List.of()), new ConsumerGroupMetadata("blind", 1, "a", Optional.empty()));
            await("the leader to give up", () -> kind("a").equals("unreadable"));
            for (Case group : cases) {
                System.out.println(Case.JSON.writeValueAsString(group.run(assignor)));
            }
            interceptor.close();
            await("its threads to end", () -> threads("a") == 0);
        }
    }

    /** Ends a real consumer's lead in each way, on the topic "stops". Prints each way that worked. */
    static void untilStopped(Map<String, String> common) throws Exception {
        // The broker lists a closed static member for minutes, so only the interceptor can tell.
        try (var leader = consumer(common, "closed", "a", Map.of("group.instance.id", "a",
                "session.timeout.ms", "600000", "interceptor.classes", RateInterceptor.class.getName()))) {
            awaitDecision(leader, "a");
        }
        awaitStop("closed", "a", List.of());

        var bare = consumer(common, "bare", "b", Map.of());
        awaitDecision(bare, "b");
        bare.close();
        awaitStop("closed without the interceptor", "b", List.of());

        try (var leader = consumer(common, "left", "c", Map.of());
             var follower = consumer(common, "left", "d", Map.of())) {
            awaitDecision(leader, "c");
            await("the follower to read", () -> poll(List.of(leader, follower)) && !follower.assignment().isEmpty());
            System.out.println("a follower has " + threads("d") + " threads, and its MBean is " + kind("d"));
            leader.unsubscribe();
            awaitStop("unsubscribed", "c", List.of(follower));
            awaitDecision(follower, "d");
        }

        String sticky = CooperativeStickyAssignor.class.getName();
        try (var leader = consumer(common, "outvoted", "e", Map.of(
                 "partition.assignment.strategy", WEIGHTED + "," + sticky));
             var other = consumer(common, "outvoted", "f", Map.of("partition.assignment.strategy", sticky))) {
            awaitDecision(leader, "e");
            awaitStop("on another strategy", "e", List.of(leader, other));
        }
    }

    private static KafkaConsumer<?, ?> consumer(
            Map<String, String> common, String group, String name, Map<String, String> more) {
        Map<String, Object> settings = new HashMap<>(Map.of(
            "group.id", "stops-" + group, "client.id", name,
            "partition.assignment.strategy", WEIGHTED, "assignor.window.ms", "3000", "heartbeat.interval.ms", "300"));
        settings.putAll(common);
        settings.putAll(more);
        var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.subscribe(List.of("stops"));
        return consumer;
    }

    private static void awaitDecision(KafkaConsumer<?, ?> leader, String name) throws Exception {
        await(name + " to decide", () -> poll(List.of(leader)) && !List.of("absent", "starting").contains(kind(name)));
        if (threads(name) != 2 || kind(name).equals("unreadable")) {
            throw new IllegalStateException(name + " has " + threads(name) + " threads, and is " + kind(name));
        }
    }

    private static void awaitStop(String way, String name, List<KafkaConsumer<?, ?>> running) throws Exception {
        await(name + " to stop", () -> poll(running) && threads(name) == 0 && kind(name).equals("absent"));
        System.out.println("stops when " + way);
    }

    private static boolean poll(List<KafkaConsumer<?, ?>> consumers) {
        consumers.forEach(consumer -> consumer.poll(Duration.ofMillis(50)));
        return true;
    }

    /** The leader's own thread, and that of its admin client. */
    private static long threads(String client) {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName)
            .filter(name -> name.equals("assignor-balancer-" + client) || name.endsWith(client + "-offsets"))
            .count();
    }

    private static String kind(String client) throws JMException {
        var pattern = new ObjectName("assignor.kafka:type=Balancer,*,client-id=" + ObjectName.quote(client));
        try {
            for (ObjectName name : BEANS.queryNames(pattern, null)) {
                return (String) BEANS.getAttribute(name, "LastDecisionKind");
            }
        } catch (InstanceNotFoundException unregistered) {
            return "absent";
        }
        return "absent";
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("waited too long for " + what);
            }
            Thread.sleep(100);
        }
    }
}
