package assignor.kafka.consumer;

import assignor.kafka.internal.Request;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Type;

/** A weighted consumer's settings, and those of the two clients that it makes while it leads. */
final class Settings {
    private static final String CAPACITY = "assignor.capacity";
    private static final String TOLERANCE = "assignor.tolerance.percent";
    private static final String WINDOW = "assignor.window.ms";
    private static final String INTERVAL = "assignor.rebalance.interval.ms";
    private static final String EVEN_OUT = "assignor.even.out";
    /** Marks the settings of a {@link Visitor}. */
    private static final String VISITOR = "assignor.internal.visitor";

    /** A number that is not given is left to the library. */
    private static final ConfigDef.Validator POSITIVE = (name, number) -> {
        if (number != null) {
            Range.atLeast(1).ensureValid(name, number);
        }
    };
    private static final ConfigDef DEFINITION = new ConfigDef()
        .define(CAPACITY, Type.INT, null, POSITIVE, Importance.MEDIUM,
            "How much this consumer can handle, relative to the others in its group.")
        .define(TOLERANCE, Type.INT, 10, Range.atLeast(0), Importance.LOW,
            "The imbalance that is not worth a move.")
        .define(WINDOW, Type.LONG, null, POSITIVE, Importance.LOW,
            "The time over which the leader judges whether a member keeps up.")
        .define(INTERVAL, Type.LONG, null, POSITIVE, Importance.LOW,
            "The least time between the rebalances that the leader starts.")
        .define(EVEN_OUT, Type.BOOLEAN, false, Importance.LOW,
            "Whether to even out a group by its rates even though it keeps up.");

    private final Map<String, Object> consumer;
    private final Map<String, Object> own;

    Settings(Map<String, ?> consumerSettings) {
        consumer = new HashMap<>(consumerSettings);
        own = DEFINITION.parse(consumerSettings);
    }

    /** This is 0 if none is given. */
    int capacity() {
        return (Integer) Objects.requireNonNullElse(own.get(CAPACITY), 0);
    }

    String groupId() {
        return text(ConsumerConfig.GROUP_ID_CONFIG);
    }

    String clientId() {
        return text(ConsumerConfig.CLIENT_ID_CONFIG);
    }

    boolean isInstanceId(String id) {
        return id.equals(text(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG));
    }

    boolean readsCommitted() {
        return text(ConsumerConfig.ISOLATION_LEVEL_CONFIG).equalsIgnoreCase("read_committed");
    }

    /** A visitor may lead one round by chance, and then leaves. */
    boolean mayWatch() {
        return !consumer.containsKey(VISITOR);
    }

    /** Starts a request to the balancer, as src/leader.rs reads it. */
    Request request(String name) {
        return new Request(name)
            .number((Integer) own.get(TOLERANCE))
            .longNumber((Long) Objects.requireNonNullElse(own.get(WINDOW), -1L))
            .longNumber((Long) Objects.requireNonNullElse(own.get(INTERVAL), -1L))
            .number((Boolean) own.get(EVEN_OUT) ? 1 : 0);
    }

    /** Settings that Kafka does not know stay, since a login handler may read them. */
    Map<String, Object> forAdmin() {
        Map<String, Object> settings = forHelper("-offsets");
        Set<String> known = AdminClientConfig.configNames();
        ConsumerConfig.configNames().stream().filter(name -> !known.contains(name)).forEach(settings::remove);
        settings.keySet().removeAll(DEFINITION.names());
        return settings;
    }

    Map<String, Object> forVisitor() {
        Map<String, Object> settings = forHelper("-rebalance");
        settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        settings.remove(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG);
        settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        settings.put(VISITOR, true);
        return settings;
    }

    private Map<String, Object> forHelper(String suffix) {
        Map<String, Object> settings = new HashMap<>(consumer);
        settings.put(ConsumerConfig.CLIENT_ID_CONFIG, clientId() + suffix);
        settings.put(ConsumerConfig.METRIC_REPORTER_CLASSES_CONFIG, "");
        // An older client would warn that it does not know this one.
        if (ConsumerConfig.configNames().contains(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG)) {
            settings.put(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        }
        return settings;
    }

    /** Kafka trims its texts too. */
    private String text(String name) {
        return Objects.toString(consumer.get(name), "").trim();
    }
}
