// cause: regex. `.*?` also matches commas, so a row that fails is split in every way; fixed, `[^,]*`.
// After a comment on https://github.com/eteran/nedit-ng/issues/151
import java.util.*;
import java.util.regex.Pattern;

public class PendingRows {
    static String row(int id) {
        StringJoiner cells = new StringJoiner(",");
        for (int column = 0; column < 17; column++) {
            if (column == 8) cells.add(id % 3 == 0 ? "PENDING" : "SHIPPED");
            else cells.add(Integer.toString((id + 3) * (column + 7) % 997));
        }
        return cells.toString();
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Pattern pending = Pattern.compile(fixed ? "^([^,]*,){8}PENDING" : "^(.*?,){8}PENDING");
        Map<Integer, Integer> totals = new TreeMap<>();
        for (int id = 0; id < 330; id++) {
            String row = row(id);
            if (!pending.matcher(row).find()) continue; // HERE
            String[] cells = row.split(",");
            totals.merge(Integer.parseInt(cells[0]) % 5, Integer.parseInt(cells[16]), Integer::sum);
        }
        System.out.println(totals);
    }
}
