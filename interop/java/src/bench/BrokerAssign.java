package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.RegisterBrokerRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetadataImage;
import org.apache.kafka.coordinator.common.runtime.KRaftCoordinatorMetadataImage;
import org.apache.kafka.coordinator.group.api.assignor.GroupAssignment;
import org.apache.kafka.coordinator.group.api.assignor.GroupSpec;
import org.apache.kafka.coordinator.group.api.assignor.PartitionAssignor;
import org.apache.kafka.coordinator.group.api.assignor.SubscribedTopicDescriber;
import org.apache.kafka.coordinator.group.api.assignor.SubscriptionType;
import org.apache.kafka.coordinator.group.modern.Assignment;
import org.apache.kafka.coordinator.group.modern.GroupSpecImpl;
import org.apache.kafka.coordinator.group.modern.MemberSubscriptionAndAssignmentImpl;
import org.apache.kafka.coordinator.group.modern.SubscribedTopicDescriberImpl;
import org.apache.kafka.coordinator.group.modern.TopicIds;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;

/** A broker's assignor, on the types that TargetAssignmentBuilder passes it. Each rack has one broker. */
final class BrokerAssign implements Job {
    private final PartitionAssignor assignor;
    private final TopicIds.TopicResolver resolver;
    private final SubscribedTopicDescriber topics;
    private final GroupSpec spec;
    private GroupAssignment assignment;

    BrokerAssign(PartitionAssignor assignor, Group group) {
        this.assignor = assignor;
        CoordinatorMetadataImage image = image(group);
        resolver = new TopicIds.CachedTopicResolver(image);
        topics = new SubscribedTopicDescriberImpl(image);
        spec = spec(group, resolver);
    }

    @Override
    public void call() {
        assignment = assignor.assign(spec, topics);
    }

    @Override
    public Map<String, List<TopicPartition>> result() {
        Map<String, List<TopicPartition>> result = new HashMap<>();
        assignment.members().forEach((member, share) -> {
            List<TopicPartition> partitions = new ArrayList<>();
            share.partitions().forEach((topic, numbers) ->
                    numbers.forEach(number -> partitions.add(new TopicPartition(resolver.name(topic), number))));
            result.put(member, partitions);
        });
        return result;
    }

    private static CoordinatorMetadataImage image(Group group) {
        var random = new Random(1);
        MetadataDelta delta = new MetadataDelta.Builder().setImage(MetadataImage.EMPTY).build();
        Map<String, Integer> brokers = new HashMap<>();
        for (Group.Topic topic : group.topics()) {
            var id = new Uuid(random.nextLong(), random.nextLong());
            delta.replay(new TopicRecord().setName(topic.name()).setTopicId(id));
            for (int partition = 0; partition < topic.partitions(); partition++) {
                var record = new PartitionRecord().setTopicId(id).setPartitionId(partition);
                for (String rack : topic.racks().isEmpty() ? List.<String>of() : topic.racks().get(partition)) {
                    record.replicas().add(brokers.computeIfAbsent(rack, name -> brokers.size()));
                    record.directories().add(Uuid.ZERO_UUID);
                }
                delta.replay(record);
            }
        }
        brokers.forEach((rack, broker) -> delta.replay(new RegisterBrokerRecord().setBrokerId(broker).setRack(rack)));
        return new KRaftCoordinatorMetadataImage(delta.apply(MetadataProvenance.EMPTY));
    }

    private static GroupSpec spec(Group group, TopicIds.TopicResolver resolver) {
        Map<String, MemberSubscriptionAndAssignmentImpl> members = new HashMap<>();
        Map<Uuid, Map<Integer, String>> owners = new HashMap<>();
        for (Group.Member member : group.members()) {
            Map<Uuid, Set<Integer>> owned = new HashMap<>();
            for (TopicPartition partition : member.owned()) {
                Uuid topic = resolver.id(partition.topic());
                owned.computeIfAbsent(topic, id -> new HashSet<>()).add(partition.partition());
                owners.computeIfAbsent(topic, id -> new HashMap<>()).put(partition.partition(), member.id());
            }
            var subscribed = new TopicIds(new HashSet<>(member.topics()), resolver);
            members.put(member.id(), new MemberSubscriptionAndAssignmentImpl(
                    member.rack(), Optional.empty(), subscribed, new Assignment(owned)));
        }
        boolean identical = group.members().stream().map(Group.Member::topics).distinct().count() == 1;
        var type = identical ? SubscriptionType.HOMOGENEOUS : SubscriptionType.HETEROGENEOUS;
        return new GroupSpecImpl(Collections.unmodifiableMap(members), type, owners);
    }
}
