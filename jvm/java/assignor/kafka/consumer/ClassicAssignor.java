package assignor.kafka.consumer;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.Pool;
import assignor.kafka.internal.Reply;
import assignor.kafka.internal.Request;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;

/** Runs one of the library's cooperative strategies in a consumer of the classic protocol. */
abstract class ClassicAssignor implements ConsumerPartitionAssignor {
    static final int MEMORY_LIMIT = 2_000 << 20;

    private static final Pool POOL = new Pool(MEMORY_LIMIT);

    private final String strategy;
    private Assignment last = new Assignment(List.of());
    private int generation = -1;

    ClassicAssignor(String strategy) {
        this.strategy = strategy;
    }

    @Override
    public String name() {
        return strategy;
    }

    /** As Kafka's own cooperative assignor does, it also serves beside an eager one in a rollout. */
    @Override
    public List<RebalanceProtocol> supportedProtocols() {
        return List.of(RebalanceProtocol.COOPERATIVE, RebalanceProtocol.EAGER);
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
        Request request = withLastAssignment(userDataRequest());
        return ask(() -> POOL.call(request, Deadline.never())).bytes();
    }

    @Override
    public GroupAssignment assign(Cluster cluster, GroupSubscription subscriptions) {
        ClassicGroup group = new ClassicGroup(cluster, subscriptions.groupSubscription());
        Request request = group.writeTo(new Request("assign").text(strategy));
        return group.toAssignment(ask(() -> POOL.call(request, Deadline.never())));
    }

    @Override
    public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
        last = assignment;
        generation = metadata.generationId();
    }

    /** Starts the request for the user data, which Kafka asks for before each round. */
    Request userDataRequest() {
        return new Request("user data").text(strategy);
    }

    /** Adds the last assignment to a request, as src/member.rs reads it. */
    private Request withLastAssignment(Request request) {
        request.number(generation).number(last.partitions().size());
        for (TopicPartition partition : last.partitions()) {
            request.text(partition.topic()).number(partition.partition());
        }
        return request.bytes(last.userData());
    }

    /** Calls the library, and turns a failure into what a consumer's {@code poll} may throw. */
    final Reply ask(Supplier<Reply> call) {
        try {
            return call.get();
        } catch (RuntimeException error) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptException("Interrupted in the " + strategy + " assignor");
            }
            throw new KafkaException("The " + strategy + " assignor failed: " + error, error);
        }
    }
}
