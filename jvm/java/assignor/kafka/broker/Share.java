package assignor.kafka.broker;

import assignor.kafka.internal.FlatGroup;
import assignor.kafka.internal.FlatGroup.Topic;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.MemberAssignment;

/**
 * One member's partitions, as an unmodifiable view of a part of one sorted array. The broker only
 * reads a result, to compare it and to write its records, so hash tables would be built in vain.
 */
final class Share extends AbstractMap<Uuid, Set<Integer>> implements MemberAssignment {
    private final FlatGroup<Uuid> group;
    private final long[] sorted;
    private final int start;
    private final int end;
    private final int topicCount;

    /** {@code sorted} has the {@link #entry} of each of the member's partitions from {@code start} on. */
    Share(FlatGroup<Uuid> group, long[] sorted, int start, int end) {
        this.group = group;
        this.sorted = sorted;
        this.start = start;
        this.end = end;
        int topics = 0;
        for (int place = start; place < end; place = endOfTopic(place)) {
            topics++;
        }
        topicCount = topics;
    }

    /** Entries sort by topic, and then by partition. */
    static long entry(int topic, int partition) {
        return (long) topic << 32 | partition;
    }

    private int topicAt(int place) {
        return (int) (sorted[place] >> 32);
    }

    private int endOfTopic(int first) {
        int place = first + 1;
        while (place < end && topicAt(place) == topicAt(first)) {
            place++;
        }
        return place;
    }

    /** The place of a topic's first partition, or where that would be. */
    private int startOfTopic(int topic) {
        int place = Arrays.binarySearch(sorted, start, end, entry(topic, 0));
        return place < 0 ? ~place : place;
    }

    @Override
    public Map<Uuid, Set<Integer>> partitions() {
        return this;
    }

    @Override
    public Set<Integer> get(Object key) {
        Topic<Uuid> topic = key instanceof Uuid ? group.topic((Uuid) key) : null;
        if (topic == null) {
            return null;
        }
        var partitions = new Partitions(startOfTopic(topic.number()), startOfTopic(topic.number() + 1));
        return partitions.isEmpty() ? null : partitions;
    }

    @Override
    public boolean containsKey(Object key) {
        return get(key) != null;
    }

    @Override
    public Set<Entry<Uuid, Set<Integer>>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public int size() {
                return topicCount;
            }

            @Override
            public Iterator<Entry<Uuid, Set<Integer>>> iterator() {
                return new Cursor<>(start, end) {
                    @Override
                    Entry<Uuid, Set<Integer>> read() {
                        int first = place;
                        place = endOfTopic(first);
                        return Map.entry(group.topics().get(topicAt(first)).key(), new Partitions(first, place));
                    }
                };
            }
        };
    }

    /** The member's partitions of one topic. */
    private final class Partitions extends AbstractSet<Integer> {
        private final int from;
        private final int to;

        Partitions(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public int size() {
            return to - from;
        }

        @Override
        public boolean contains(Object partition) {
            return partition instanceof Integer
                && Arrays.binarySearch(sorted, from, to, entry(topicAt(from), (Integer) partition)) >= 0;
        }

        @Override
        public Iterator<Integer> iterator() {
            return new Cursor<>(from, to) {
                @Override
                Integer read() {
                    return (int) sorted[place++];
                }
            };
        }
    }

    private abstract static class Cursor<T> implements Iterator<T> {
        int place;
        private final int end;

        Cursor(int start, int end) {
            place = start;
            this.end = end;
        }

        /** Returns what starts at {@link #place}, and moves past it. */
        abstract T read();

        @Override
        public boolean hasNext() {
            return place < end;
        }

        @Override
        public T next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return read();
        }
    }
}
