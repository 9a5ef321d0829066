package assignor.kafka.broker;

import assignor.kafka.internal.Failure;
import assignor.kafka.internal.FlatGroup;

/** The check of a result, which the broker does not make. */
final class Validation {
    private Validation() {}

    /**
     * Throws a {@link Failure} unless every partition goes to exactly one member, which subscribes
     * to it. {@code shares} must have each member's slots in order.
     */
    static void check(FlatGroup<?> group, int[][] shares) {
        if (shares.length != group.members().size()) {
            throw invalid("it has " + shares.length + " members");
        }
        long[] given = new long[group.slotCount() / Long.SIZE + 1];
        int count = 0;
        for (int member = 0; member < shares.length; member++) {
            mark(shares[member], given, group.slotCount());
            checkTopics(group, member, shares[member]);
            count += shares[member].length;
        }
        if (count != group.slotCount()) {
            throw invalid("it has " + count + " partitions");
        }
    }

    private static void mark(int[] share, long[] given, int slotCount) {
        int last = -1;
        for (int slot : share) {
            if (slot <= last || slot >= slotCount || (given[slot >> 6] & 1L << slot) != 0) {
                throw invalid("slot " + slot + " is unknown, out of order or given twice");
            }
            given[slot >> 6] |= 1L << slot;
            last = slot;
        }
    }

    private static void checkTopics(FlatGroup<?> group, int member, int[] share) {
        int[] topics = group.topicsOf(member);
        if (topics.length == group.topics().size()) {
            return;
        }
        int place = 0;
        for (int slot : share) {
            while (place < topics.length && group.firstSlot(topics[place] + 1) <= slot) {
                place++;
            }
            if (place == topics.length || slot < group.firstSlot(topics[place])) {
                throw invalid("slot " + slot + " goes to none of its subscribers");
            }
        }
    }

    private static Failure invalid(String fault) {
        return new Failure("the library's result is invalid: " + fault);
    }
}
