package kip848;

import com.yammer.metrics.core.MetricsRegistry;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.network.ClientInformation;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.RequestContext;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorExecutor;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.KRaftCoordinatorMetadataDelta;
import org.apache.kafka.coordinator.common.runtime.KRaftCoordinatorMetadataImage;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.coordinator.group.modern.consumer.ResolvedRegularExpression;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;
import org.apache.kafka.timeline.SnapshotRegistry;

/** Kafka's own coordinator on a virtual clock, with no broker, log or thread around it. */
final class Shard implements CoordinatorExecutor<CoordinatorRecord> {
    static final String GROUP = "g";
    static final RequestContext COMMIT = context(ApiKeys.OFFSET_COMMIT, 9);
    private static final RequestContext HEARTBEAT = context(ApiKeys.CONSUMER_GROUP_HEARTBEAT, 1);
    private static final GroupCoordinatorMetrics METRICS =
        new GroupCoordinatorMetrics(new MetricsRegistry(), new Metrics());
    private static final ShareGroupConfig SHARE = ShareGroupConfig.fromProps(Map.of());

    final Clock clock = new Clock();
    /** Every record so far. A caller that never fails over may clear it. */
    final List<CoordinatorRecord> log = new ArrayList<>();
    MetadataImage image = MetadataImage.EMPTY;
    GroupCoordinatorShard kafka;

    private final GroupCoordinatorConfig config;

    Shard(GroupCoordinatorConfig config) {
        this.config = config;
        failOver();
    }

    private static RequestContext context(ApiKeys api, int version) {
        return new RequestContext(
            new RequestHeader(api, (short) version, "client", 0),
            "connection",
            InetAddress.getLoopbackAddress(),
            KafkaPrincipal.ANONYMOUS,
            new ListenerName("PLAINTEXT"),
            SecurityProtocol.PLAINTEXT,
            ClientInformation.EMPTY,
            false);
    }

    /** Replaces the coordinator with a new one that has only the log to go by. */
    void failOver() {
        var logContext = new LogContext();
        clock.cancelAll();
        var builder = new GroupCoordinatorShard.Builder(config, new GroupConfigManager(config, SHARE));
        builder.withAuthorizerPlugin(Optional.empty());
        kafka = builder
            .withLogContext(logContext)
            .withTime(clock)
            .withTimer(clock)
            .withExecutor(this)
            .withCoordinatorMetrics(METRICS)
            .withTopicPartition(new TopicPartition("__consumer_offsets", 0))
            .withSnapshotRegistry(new SnapshotRegistry(logContext))
            .build();
        log.forEach(this::replay);
        kafka.onLoaded(new KRaftCoordinatorMetadataImage(image));
    }

    ConsumerGroupHeartbeatResponseData heartbeat(ConsumerGroupHeartbeatRequestData request) {
        return apply(kafka.consumerGroupHeartbeat(HEARTBEAT, request));
    }

    /** Moves the clock on, and runs the timers that come due. */
    void pass(long milliseconds) {
        clock.sleep(milliseconds);
        for (var due = clock.takeDue(); due != null; due = clock.takeDue()) {
            apply(due.generateRecords());
        }
    }

    MetadataDelta newDelta() {
        return new MetadataDelta.Builder().setImage(image).build();
    }

    void publish(MetadataDelta delta) {
        image = delta.apply(MetadataProvenance.EMPTY);
        kafka.onMetadataUpdate(
            new KRaftCoordinatorMetadataDelta(delta), new KRaftCoordinatorMetadataImage(image));
    }

    /** Gives the coordinator this outcome of its background task, which is itself never run. */
    void regexesResolved(Map<String, ResolvedRegularExpression> outcome) throws ReflectiveOperationException {
        Field field = GroupCoordinatorShard.class.getDeclaredField("groupMetadataManager");
        field.setAccessible(true);
        Method handle = GroupMetadataManager.class.getDeclaredMethod(
            "handleRegularExpressionsResult", String.class, String.class, Map.class, Throwable.class);
        handle.setAccessible(true);
        var result = (CoordinatorResult<?, ?>) handle.invoke(field.get(kafka), GROUP, "", outcome, null);
        result.records().forEach(record -> append((CoordinatorRecord) record));
    }

    private void append(CoordinatorRecord record) {
        log.add(record);
        replay(record);
    }

    private <T> T apply(CoordinatorResult<T, CoordinatorRecord> result) {
        for (CoordinatorRecord record : result.records()) {
            append(record);
        }
        return result.response();
    }

    private void replay(CoordinatorRecord record) {
        kafka.replay(0, -1, (short) -1, record);
    }

    @Override
    public <R> boolean schedule(String key, TaskRunnable<R> task, TaskOperation<CoordinatorRecord, R> then) {
        return true;
    }

    @Override
    public boolean isScheduled(String key) {
        return false;
    }

    @Override
    public void cancel(String key) {}
}
