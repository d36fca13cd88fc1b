// cause: quadratic. Each label is compared with all earlier ones; fixed, a map of those seen.
// After https://github.com/Vexu/arocc/issues/1053
import java.util.*;

public class CaseLabels {
    record Label(int base, int pointers, int line) {}

    static Label earlier(List<Label> seen, Label label) {
        for (Label other : seen) { // HERE
            if (other.base == label.base && other.pointers == label.pointers) return other; // HERE
        }
        return null;
    }

    static Label parse(String text, int line) {
        int star = text.indexOf('*');
        return new Label(Integer.parseInt(text.substring(8, star - 1)), text.indexOf(':') - star, line);
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Random random = new Random(4);
        List<Label> seen = new ArrayList<>();
        Map<Integer, Label> byType = new HashMap<>();
        long errors = 0, lines = 0;
        for (int line = 1; line <= 36000; line++) {
            String text = "struct S" + random.nextInt(400000) + " " + "*".repeat(1 + line % 3) + ": " + line;
            Label label = parse(text, line);
            Label first;
            if (fixed) {
                first = byType.putIfAbsent(label.base * 4 + label.pointers, label);
            } else {
                first = earlier(seen, label); // HERE
            }
            if (first == null) {
                seen.add(label);
            } else {
                errors++;
                lines += first.line;
            }
        }
        System.out.println(seen.size() + " labels, " + errors + " duplicates, " + lines);
    }
}
