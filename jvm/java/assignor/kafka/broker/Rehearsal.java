package assignor.kafka.broker;

import assignor.kafka.internal.Deadline;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Member;
import assignor.kafka.internal.FlatGroup.Topic;
import assignor.kafka.internal.Library;
import assignor.kafka.internal.NumberedSets;
import assignor.kafka.internal.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Assigns made-up groups as the broker starts, so that HotSpot has compiled the library's loops
 * before a real group waits for them. A coordinator assigns too seldom to get them compiled soon.
 */
final class Rehearsal {
    private static final int ROUNDS = 64;
    private static final int TOPICS = 8;
    private static final int PARTITIONS = 500;
    private static final int MEMBERS = 60;
    private static final List<String> RACKS = List.of("a", "b", "c");
    private static final AtomicBoolean HAS_RUN = new AtomicBoolean();

    private Rehearsal() {}

    /** The plug-ins share most of their code, so only the first call in a JVM does anything. */
    static void runOnce() {
        if (HAS_RUN.getAndSet(true)) {
            return;
        }
        var library = new Library(16 << 20);
        var random = new Random(0);
        int[][] shares = {};
        // The rounds take in turn every mix of a fresh group or not, racks or none, and subscriptions.
        for (int round = 0; round < ROUNDS; round++) {
            FlatGroup<Integer> group = group(random, (round & 2) == 0, (round & 4) == 0);
            for (int member = 0; (round & 1) == 1 && member < MEMBERS; member++) {
                for (int slot : shares[member]) {
                    group.claim(member % (MEMBERS - 5), group.topicOf(slot), slot % PARTITIONS);
                }
            }
            shares = library.call(group.writeTo(new Request("assign").text("sticky")), Deadline.never()).lists();
            Validation.check(group, shares);
        }
    }

    private static FlatGroup<Integer> group(Random random, boolean hasRacks, boolean isAlike) {
        var subscriptions = new NumberedSets<Integer>();
        List<Member> members = new ArrayList<>();
        for (int member = 0; member < MEMBERS; member++) {
            for (int topic = 0; topic < TOPICS; topic++) {
                if (isAlike || topic != member % TOPICS) {
                    subscriptions.add(topic);
                }
            }
            String rack = hasRacks ? RACKS.get(random.nextInt(RACKS.size())) : "";
            members.add(new Member(Long.toString(random.nextLong()), subscriptions.close(), rack, -1, null));
        }
        var group = new FlatGroup<>(members, subscriptions, topic -> PARTITIONS);
        for (Topic<Integer> topic : group.topics()) {
            for (int partition = 0; hasRacks && partition < PARTITIONS; partition++) {
                group.setRacks(topic, partition, Set.of(RACKS.get(random.nextInt(RACKS.size()))));
            }
        }
        return group;
    }
}
