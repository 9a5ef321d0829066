package assignor.kafka.internal;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Numbers items, and the distinct sets of them, in the order they first come. */
public final class NumberedSets<T> {
    private final List<T> items = new ArrayList<>();
    private final Map<T, Integer> itemNumbers = new HashMap<>();
    private final List<BitSet> sets = new ArrayList<>();
    private final Map<BitSet, Integer> setNumbers = new HashMap<>();
    private final BitSet open = new BitSet();

    /** Adds an item to the set that the next {@link #close} ends. */
    public void add(T item) {
        Integer number = itemNumbers.get(item);
        if (number == null) {
            number = items.size();
            itemNumbers.put(item, number);
            items.add(item);
        }
        open.set(number);
    }

    /** Ends a set, and returns its number. */
    public int close() {
        Integer number = setNumbers.get(open);
        if (number == null) {
            number = sets.size();
            BitSet set = (BitSet) open.clone();
            setNumbers.put(set, number);
            sets.add(set);
        }
        open.clear();
        return number;
    }

    /** The number of the set of these items. */
    public int number(Iterable<T> set) {
        for (T item : set) {
            add(item);
        }
        return close();
    }

    List<T> items() {
        return items;
    }

    /** Each set has a bit for each of its {@link #items}. */
    List<BitSet> sets() {
        return sets;
    }
}
