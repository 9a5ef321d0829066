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
 * One member's partitions, as an unmodifiable view of its sorted slots. The broker only
 * reads a result, to compare it and to write its records, so hash tables would be built in vain.
 */
final class Share extends AbstractMap<Uuid, Set<Integer>> implements MemberAssignment {
    private final FlatGroup<Uuid> group;
    private final int[] slots;

    Share(FlatGroup<Uuid> group, int[] slots) {
        this.group = group;
        this.slots = slots;
    }

    /** The place of a slot, or where that would be. */
    private int placeOf(int slot) {
        int place = Arrays.binarySearch(slots, slot);
        return place < 0 ? ~place : place;
    }

    @Override
    public boolean isEmpty() {
        return slots.length == 0;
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
        var partitions = new Partitions(topic, placeOf(topic.start()));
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
                int topics = 0;
                for (var entries = iterator(); entries.hasNext(); entries.next()) {
                    topics++;
                }
                return topics;
            }

            @Override
            public Iterator<Entry<Uuid, Set<Integer>>> iterator() {
                return new Cursor<>(0, slots.length) {
                    @Override
                    Entry<Uuid, Set<Integer>> read() {
                        Topic<Uuid> topic = group.topicOf(slots[place]);
                        var partitions = new Partitions(topic, place);
                        place = partitions.to;
                        return Map.entry(topic.key(), partitions);
                    }
                };
            }
        };
    }

    /** The member's partitions of one topic. */
    private final class Partitions extends AbstractSet<Integer> {
        private final int firstSlot;
        private final int from;
        private final int to;

        Partitions(Topic<Uuid> topic, int from) {
            this.firstSlot = topic.start();
            this.from = from;
            this.to = placeOf(topic.end());
        }

        @Override
        public int size() {
            return to - from;
        }

        @Override
        public boolean contains(Object partition) {
            return partition instanceof Integer
                && Arrays.binarySearch(slots, from, to, firstSlot + (Integer) partition) >= 0;
        }

        @Override
        public Iterator<Integer> iterator() {
            return new Cursor<>(from, to) {
                @Override
                Integer read() {
                    return slots[place++] - firstSlot;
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
