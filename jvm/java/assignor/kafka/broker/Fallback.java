package assignor.kafka.broker;

import static assignor.kafka.internal.FlatGroup.NOBODY;

import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Topic;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/**
 * Simple assignments for when the library gives none. Each returns each member's share, reads
 * no racks, and takes time about in proportion to the partitions and the member-topic pairs.
 */
final class Fallback {
    private final FlatGroup<?> group;
    /** Each topic's subscribers, in the order of their ids. */
    private final int[][] subscribers;
    private final int[] owners;
    /** For each member, how many more partitions its fair share has, rounded down. */
    private final int[] room;

    private Fallback(FlatGroup<?> group) {
        this.group = group;
        subscribers = subscribers(group);
        owners = new int[group.slotCount()];
        Arrays.fill(owners, NOBODY);
        double[] shares = new double[group.members().size()];
        for (Topic<?> topic : group.topics()) {
            int[] members = subscribers[topic.number()];
            for (int member : members) {
                shares[member] += (double) topic.size() / members.length;
            }
        }
        // The margin keeps a sum of fractions from falling just short of a whole number.
        room = Arrays.stream(shares).mapToInt(share -> (int) (share + 1e-6)).toArray();
    }

    /**
     * Members keep what they have up to their share, and the rest is handed out. If all subscribe
     * alike, loads differ by one at most and a settled group stays as it is.
     */
    static int[][] evenly(FlatGroup<?> group) {
        Fallback fallback = new Fallback(group);
        // Everybody reaches the rounded-down share before anybody gets one more.
        for (int extra = 0; extra <= 1; extra++) {
            for (Topic<?> topic : group.topics()) {
                fallback.keep(topic, extra);
            }
            for (Topic<?> topic : group.topics()) {
                fallback.handOut(topic, extra);
            }
        }
        // Subscriptions that differ can leave a partition whose subscribers are all full.
        return fallback.inTurn();
    }

    /** Gives partition n of all topics that have the same subscribers to one of them. */
    static int[][] byPartitionNumber(FlatGroup<?> group) {
        return new Fallback(group).inTurn();
    }

    /** Members keep all that they have, and each other partition goes to whoever has the fewest. */
    static int[][] withoutMoves(FlatGroup<?> group) {
        Fallback fallback = new Fallback(group);
        // With the same room for everybody, and enough of it, the most room is the lowest load.
        Arrays.fill(fallback.room, group.slotCount());
        group.topics().forEach(topic -> fallback.keep(topic, 0));
        // The topics that leave the least choice go first.
        group.topics().stream()
            .sorted(Comparator.comparingInt(topic -> fallback.subscribers[topic.number()].length))
            .forEachOrdered(fallback::handOutByRoom);
        return fallback.shares();
    }

    private void keep(Topic<?> topic, int extra) {
        for (int slot = topic.start(); slot < topic.end(); slot++) {
            int member = group.previousOwner(slot);
            if (owners[slot] == NOBODY && member != NOBODY && room[member] + extra > 0
                    && Arrays.binarySearch(group.topicsOf(member), topic.number()) >= 0) {
                give(slot, member);
            }
        }
    }

    private void handOutByRoom(Topic<?> topic) {
        int[] members = subscribers[topic.number()];
        // The queue has places in that list, so that a tie goes to the first id.
        var queue = new PriorityQueue<Integer>(
            Comparator.<Integer>comparingInt(place -> -room[members[place]]).thenComparingInt(place -> place));
        for (int slot = topic.start(); slot < topic.end(); slot++) {
            if (owners[slot] != NOBODY) {
                continue;
            }
            if (queue.isEmpty()) {
                IntStream.range(0, members.length).forEach(queue::add);
            }
            int place = queue.remove();
            give(slot, members[place]);
            queue.add(place);
        }
    }

    private void handOut(Topic<?> topic, int extra) {
        int slot = topic.start();
        for (int member : subscribers[topic.number()]) {
            for (; slot < topic.end() && room[member] + extra > 0; slot++) {
                if (owners[slot] == NOBODY) {
                    give(slot, member);
                }
            }
        }
    }

    private void give(int slot, int member) {
        owners[slot] = member;
        room[member]--;
    }

    private int[][] inTurn() {
        for (Topic<?> topic : group.topics()) {
            int[] members = subscribers[topic.number()];
            for (int slot = topic.start(); slot < topic.end(); slot++) {
                if (owners[slot] == NOBODY) {
                    owners[slot] = members[(slot - topic.start()) % members.length];
                }
            }
        }
        return shares();
    }

    private int[][] shares() {
        int[] sizes = new int[room.length];
        for (int owner : owners) {
            sizes[owner]++;
        }
        int[][] shares = Arrays.stream(sizes).mapToObj(int[]::new).toArray(int[][]::new);
        for (int slot = owners.length - 1; slot >= 0; slot--) {
            shares[owners[slot]][--sizes[owners[slot]]] = slot;
        }
        return shares;
    }

    private static int[][] subscribers(FlatGroup<?> group) {
        IntStream.Builder[] lists = new IntStream.Builder[group.topics().size()];
        Arrays.setAll(lists, topic -> IntStream.builder());
        for (int member = 0; member < group.members().size(); member++) {
            for (int topic : group.topicsOf(member)) {
                lists[topic].add(member);
            }
        }
        return Arrays.stream(lists).map(list -> list.build().toArray()).toArray(int[][]::new);
    }
}
