// cause: exceptions. A number is tried as a long, and read as a double when that throws; fixed, a look for the point.
// After https://github.com/apache/jackrabbit-oak/pull/1599
import java.util.*;

public class MeterReadings {
    static boolean fixed;

    static Number parse(String text) {
        if (fixed && text.indexOf('.') >= 0) return Double.parseDouble(text);
        try {
            return Long.parseLong(text); // HERE
        } catch (NumberFormatException notWhole) { // HERE
            return Double.parseDouble(text);
        }
    }

    static List<Number> values(String line) {
        return Arrays.stream(line.split(",")).map(MeterReadings::parse).toList(); // HERE
    }

    static String nextLine(int meter, Random random) {
        return meter + "," + (225 + random.nextInt(10)) + "." + random.nextInt(10)
            + "," + random.nextInt(30) + "." + random.nextInt(10) + ",0." + (80 + random.nextInt(20));
    }

    public static void main(String[] args) {
        fixed = args.length > 0 && args[0].equals("fixed");
        Random random = new Random(3);
        double[] watts = new double[8];
        for (int i = 0; i < 240000; i++) {
            List<Number> reading = values(nextLine(i % watts.length, random));
            double volts = reading.get(1).doubleValue(), amps = reading.get(2).doubleValue();
            watts[reading.get(0).intValue()] += volts * amps * reading.get(3).doubleValue();
        }
        System.out.println(Arrays.toString(watts));
    }
}
