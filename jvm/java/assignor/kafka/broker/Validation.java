package assignor.kafka.broker;

import assignor.kafka.internal.Failure;
import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Topic;
import java.util.Arrays;

/** The check of a result, which the broker does not make. */
final class Validation {
    private Validation() {}

    /**
     * Throws a {@link Failure} unless every partition goes to a member that subscribes to it. An
     * array of owners cannot give a partition twice, or give one that does not exist.
     */
    static void check(FlatGroup<?> group, int[] owners) {
        if (owners.length != group.slotCount()) {
            throw invalid("it has " + owners.length + " partitions");
        }
        int[][] topicsOf = new int[group.members().size()][];
        Arrays.setAll(topicsOf, member -> group.subscriptions().get(group.members().get(member).subscription()));
        int topicCount = group.topics().size();
        for (Topic<?> topic : group.topics()) {
            for (int slot = topic.start(); slot < topic.end(); slot++) {
                int owner = owners[slot];
                boolean valid = owner >= 0 && owner < topicsOf.length
                    && (topicsOf[owner].length == topicCount
                        || Arrays.binarySearch(topicsOf[owner], topic.number()) >= 0);
                if (!valid) {
                    throw invalid("partition " + (slot - topic.start()) + " of the topic with id "
                        + topic.name() + " goes to none of its subscribers");
                }
            }
        }
    }

    private static Failure invalid(String fault) {
        return new Failure("the library's result is invalid: " + fault);
    }
}
