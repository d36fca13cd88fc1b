// cause: garbage-collection. Closing a segment asks for a full collection; fixed, it does not.
// After https://github.com/rdfhdt/hdt-java/issues/102
import java.util.*;

public class SegmentScan {
    static boolean fixed;

    static class Segment implements AutoCloseable {
        private int[] subjects;

        Segment(int number, int terms) {
            subjects = new Random(number).ints(4000, 0, terms).toArray();
        }

        int[] subjects() {
            return subjects;
        }

        @Override
        public void close() {
            subjects = null;
            if (!fixed) System.gc(); // HERE
        }
    }

    public static void main(String[] args) {
        fixed = args.length > 0 && args[0].equals("fixed");
        Map<Integer, String> dictionary = new HashMap<>();
        for (int id = 0; id < 100000; id++) dictionary.put(id, "urn:example:" + Integer.toString(id * 7919, 36));
        Map<Character, Integer> byEnding = new TreeMap<>();
        for (int number = 0; number < 70; number++) {
            try (Segment segment = new Segment(number, dictionary.size())) {
                for (int id : segment.subjects()) {
                    String term = dictionary.get(id);
                    byEnding.merge(term.charAt(term.length() - 1), 1, Integer::sum);
                }
            } // HERE
        }
        System.out.println(byEnding);
    }
}
