package assignor.kafka.internal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/**
 * A group in arrays of numbers, as the library reads it. {@code K} is a topic's name or its id.
 *
 * <p>The partitions of all topics are numbered end to end, and that number is a partition's slot.
 * Topics are in the order of their names and members in that of their ids, as in the library, which
 * then has nothing to sort. A member's share is its slots, in order.
 */
public final class FlatGroup<K> {
    /** Stands for "no member". */
    public static final int NOBODY = -1;

    /** A member without a rack has an empty one. The user data may be null. */
    public static final class Member {
        private final String id;
        private final int subscription;
        private final String rack;
        private final int generation;
        private final ByteBuffer userData;

        public Member(String id, int subscription, String rack, int generation, ByteBuffer userData) {
            this.id = id;
            this.subscription = subscription;
            this.rack = rack;
            this.generation = generation;
            this.userData = userData;
        }

        public String id() {
            return id;
        }
    }

    /** A topic, whose slots run from {@code start} up to but excluding {@link #end}. */
    public static final class Topic<K> {
        private final K key;
        private final String name;
        private final int number;
        private final int start;
        private final int size;

        Topic(K key, String name, int number, int start, int size) {
            this.key = key;
            this.name = name;
            this.number = number;
            this.start = start;
            this.size = size;
        }

        public K key() {
            return key;
        }

        public String name() {
            return name;
        }

        public int number() {
            return number;
        }

        public int start() {
            return start;
        }

        public int size() {
            return size;
        }

        public int end() {
            return start + size;
        }
    }

    private final List<Member> members;
    private final List<Topic<K>> topics = new ArrayList<>();
    private final Map<K, Topic<K>> topicsByKey = new HashMap<>();
    private final List<int[]> subscriptions = new ArrayList<>();
    /** Each topic's first slot, and then the number of slots. */
    private final int[] firstSlots;
    /** It is empty until the first claim. */
    private int[] previous = {};
    private final List<Integer> contestedSlots = new ArrayList<>();
    private final List<Integer> rivals = new ArrayList<>();
    private final NumberedSets<String> rackSets = new NumberedSets<>();
    private int[] rackSetOfSlot;

    /** {@code partitionCount} gives 0 or less for a topic that does not exist. */
    public FlatGroup(
            List<Member> members, NumberedSets<K> subscribed, ToIntFunction<K> partitionCount) {
        this.members = new ArrayList<>(members);
        this.members.sort(Comparator.comparing(Member::id));
        List<K> keys = subscribed.items();
        String[] names = keys.stream().map(K::toString).toArray(String[]::new);
        Integer[] order = IntStream.range(0, names.length).boxed().toArray(Integer[]::new);
        Arrays.sort(order, Comparator.comparing(item -> names[item]));
        int[] topicOfItem = new int[names.length];
        firstSlots = new int[names.length + 1];
        int slots = 0;
        for (int item : order) {
            K key = keys.get(item);
            int size = Math.max(0, partitionCount.applyAsInt(key));
            var topic = new Topic<>(key, names[item], topics.size(), slots, size);
            topicOfItem[item] = topic.number;
            topics.add(topic);
            topicsByKey.put(key, topic);
            slots = Math.addExact(slots, size);
            firstSlots[topics.size()] = slots;
        }
        for (BitSet items : subscribed.sets()) {
            subscriptions.add(renumbered(items, topicOfItem));
        }
    }

    /** The new number of each item, in order. */
    private static int[] renumbered(BitSet items, int[] newNumbers) {
        var renumbered = new BitSet();
        for (int item = items.nextSetBit(0); item >= 0; item = items.nextSetBit(item + 1)) {
            renumbered.set(newNumbers[item]);
        }
        int[] sorted = new int[items.cardinality()];
        for (int place = 0, number = -1; place < sorted.length; place++) {
            number = renumbered.nextSetBit(number + 1);
            sorted[place] = number;
        }
        return sorted;
    }

    public List<Member> members() {
        return members;
    }

    public List<Topic<K>> topics() {
        return topics;
    }

    /** The topic with this key, or null if nobody subscribes to it. */
    public Topic<K> topic(K key) {
        return topicsByKey.get(key);
    }

    /** The numbers of a member's topics, in order. */
    public int[] topicsOf(int member) {
        return subscriptions.get(members.get(member).subscription);
    }

    public int slotCount() {
        return firstSlots[topics.size()];
    }

    /** For the number after the last topic's, this is the number of slots. */
    public int firstSlot(int topic) {
        return firstSlots[topic];
    }

    public Topic<K> topicOf(int slot) {
        int low = 0;
        for (int high = topics.size(); high - low > 1; ) {
            int middle = low + high >>> 1;
            if (firstSlots[middle] <= slot) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return topics.get(low);
    }

    /** The first member that claimed a slot, or {@link #NOBODY}. */
    public int previousOwner(int slot) {
        return previous.length == 0 ? NOBODY : previous[slot];
    }

    /** Records that a member has a partition, unless the topic is null or lacks that partition. */
    public void claim(int member, Topic<K> topic, int partition) {
        if (topic == null || partition < 0 || partition >= topic.size) {
            return;
        }
        if (previous.length == 0) {
            previous = new int[slotCount()];
            Arrays.fill(previous, NOBODY);
        }
        int slot = topic.start + partition;
        if (previous[slot] == NOBODY) {
            previous[slot] = member;
        } else {
            contestedSlots.add(slot);
            rivals.add(member);
        }
    }

    /** Whether any member with topics has a rack. If none has, the partitions' racks change nothing. */
    public boolean wantsRacks() {
        return members.stream().anyMatch(
            member -> !member.rack.isEmpty() && subscriptions.get(member.subscription).length > 0);
    }

    /** Sets the racks of a partition's replicas. Those of the other partitions stay unknown. */
    public void setRacks(Topic<K> topic, int partition, Iterable<String> racks) {
        if (rackSetOfSlot == null) {
            rackSetOfSlot = new int[slotCount()];
            Arrays.fill(rackSetOfSlot, rackSets.number(List.of()));
        }
        rackSetOfSlot[topic.start + partition] = rackSets.number(racks);
    }

    /** Adds the group to a request, as src/assign.rs reads it. */
    public Request writeTo(Request request) {
        request.number(rackSets.sets().size());
        for (BitSet set : rackSets.sets()) {
            request.number(set.cardinality());
            set.stream().forEach(rack -> request.text(rackSets.items().get(rack)));
        }
        request.number(topics.size());
        for (Topic<K> topic : topics) {
            request.text(topic.name).number(topic.size);
            if (rackSetOfSlot == null) {
                request.number(0);
            } else {
                request.numbers(rackSetOfSlot, topic.start, topic.size);
            }
        }
        request.number(subscriptions.size());
        subscriptions.forEach(request::numbers);
        request.number(members.size());
        for (Member member : members) {
            request.text(member.id).number(member.subscription).text(member.rack);
            request.number(member.generation).bytes(member.userData);
        }
        request.numbers(previous).number(contestedSlots.size());
        contestedSlots.forEach(request::number);
        request.number(rivals.size());
        rivals.forEach(request::number);
        return request;
    }
}
