// cause: none. A pattern is compiled once, and matches or refuses each short label without backtracking.
// After the fix asked for in https://github.com/deegree/deegree3/issues/1633
import java.util.*;
import java.util.regex.*;

public class ParcelCodes {
    private static final Pattern CODE = Pattern.compile("([A-Z]{2})(\\d{8})(\\d)([A-Z]{2})");
    private static final int[] WEIGHTS = {8, 6, 4, 2, 3, 5, 9, 7};

    static int checkDigit(String serial) {
        int sum = 0;
        for (int i = 0; i < WEIGHTS.length; i++) sum += (serial.charAt(i) - '0') * WEIGHTS[i];
        int digit = 11 - sum % 11;
        return digit == 10 ? 0 : digit == 11 ? 5 : digit;
    }

    static String route(String label) {
        Matcher code = CODE.matcher(label);
        if (!code.matches()) return "unreadable";
        return checkDigit(code.group(2)) == code.group(3).charAt(0) - '0' ? code.group(4) : "misread";
    }

    public static void main(String[] args) {
        String[] countries = {"DE", "FR", "GB", "JP", "NZ", "BR", "U5"};
        Random random = new Random(21);
        Map<String, Integer> bins = new TreeMap<>();
        for (int parcel = 0; parcel < 2200000; parcel++) {
            String serial = Integer.toString(10000000 + random.nextInt(90000000));
            int digit = random.nextInt(100) == 0 ? 0 : checkDigit(serial);
            bins.merge(route("RR" + serial + digit + countries[random.nextInt(countries.length)]), 1, Integer::sum);
        }
        System.out.println(bins);
    }
}
