// cause: repeated-work. A date format and a number format are built for every row; fixed, once.
// After https://github.com/super-csv/super-csv/issues/41
import java.text.*;
import java.util.*;

public class OrderSheet {
    static DateFormat dates() {
        return new SimpleDateFormat("dd/MM/yyyy", Locale.UK); // HERE
    }

    static NumberFormat prices() {
        return new DecimalFormat("#,##0.00", new DecimalFormatSymbols(Locale.UK)); // HERE
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        DateFormat sharedDates = dates();
        NumberFormat sharedPrices = prices();
        long digest = 0;
        for (int order = 0; order < 150000; order++) {
            DateFormat date = fixed ? sharedDates : dates(); // HERE
            NumberFormat price = fixed ? sharedPrices : prices(); // HERE
            StringJoiner row = new StringJoiner(";");
            row.add(Integer.toString(order));
            row.add(date.format(new Date(1600000000000L + order * 90000L)));
            row.add(price.format(order * 37L % 20000));
            digest = digest * 31 + row.toString().hashCode();
        }
        System.out.println(digest);
    }
}
