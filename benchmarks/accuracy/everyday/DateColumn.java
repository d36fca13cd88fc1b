// cause: exceptions. Formats are tried in turn until one does not throw; fixed, the text's shape picks the format.
// After https://github.com/enso-org/enso/issues/6018
import java.time.LocalDate;
import java.time.format.*;
import java.util.*;

public class DateColumn {
    static final DateTimeFormatter[] FORMATS = {
        DateTimeFormatter.ofPattern("yyyy-MM-dd"), DateTimeFormatter.ofPattern("yyyy/MM/dd"),
        DateTimeFormatter.ofPattern("dd-MM-yyyy"), DateTimeFormatter.ofPattern("dd/MM/yyyy"),
        DateTimeFormatter.ofPattern("dd.MM.yyyy")};

    static LocalDate tryEach(String cell) {
        for (DateTimeFormatter format : FORMATS) {
            try {
                return LocalDate.parse(cell, format); // HERE
            } catch (DateTimeParseException e) {
                continue;
            }
        }
        return null;
    }

    static LocalDate byShape(String cell) {
        int dayFirst = "-/.".indexOf(cell.charAt(2));
        return LocalDate.parse(cell, FORMATS[dayFirst >= 0 ? 2 + dayFirst : "-/".indexOf(cell.charAt(4))]);
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        List<String> column = new ArrayList<>();
        for (int day = 0; day < 9000; day++) {
            column.add(LocalDate.ofEpochDay(day * 11L % 19000).format(FORMATS[day % 50 == 0 ? 0 : 4]));
        }
        Collections.shuffle(column, new Random(1));
        int[] weekdays = new int[7];
        for (int row = 0; row < 130000; row++) {
            String cell = column.get(row % column.size());
            LocalDate date = fixed ? byShape(cell) : tryEach(cell);
            weekdays[date.getDayOfWeek().ordinal()]++;
        }
        System.out.println(Arrays.toString(weekdays));
    }
}
