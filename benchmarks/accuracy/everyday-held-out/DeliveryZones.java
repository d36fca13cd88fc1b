// cause: repeated-work. A zone's bounding box is worked out again for every address; fixed, it is kept.
// After https://github.com/maplibre/spatial-k/issues/290
import java.util.*;

public class DeliveryZones {
    record Point(double x, double y) {}

    record Box(double west, double south, double east, double north) {}

    static class Zone {
        final List<Point> outline = new ArrayList<>();
        Box box;

        Box bounds() {
            double west = 1e9, south = 1e9, east = -1e9, north = -1e9;
            for (Point p : outline) { // HERE
                west = Math.min(west, p.x); // HERE
                south = Math.min(south, p.y); // HERE
                east = Math.max(east, p.x); // HERE
                north = Math.max(north, p.y); // HERE
            }
            return new Box(west, south, east, north);
        }

        boolean covers(Point p) {
            Box b = box != null ? box : bounds(); // HERE
            if (p.x < b.west || p.x > b.east || p.y < b.south || p.y > b.north) return false;
            boolean inside = false;
            Point from = outline.get(outline.size() - 1);
            for (Point to : outline) {
                boolean crosses = (from.y > p.y) != (to.y > p.y);
                if (crosses && p.x < from.x + (p.y - from.y) / (to.y - from.y) * (to.x - from.x)) inside = !inside;
                from = to;
            }
            return inside;
        }
    }

    public static void main(String[] args) {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Random random = new Random(8);
        List<Zone> zones = new ArrayList<>();
        for (int n = 0; n < 36; n++) {
            Zone zone = new Zone();
            for (int i = 0; i < 500; i++) {
                double angle = Math.PI * i / 250, reach = 4 + random.nextDouble();
                zone.outline.add(new Point(n % 6 * 10 + reach * Math.cos(angle), n / 6 * 10 + reach * Math.sin(angle)));
            }
            if (fixed) zone.box = zone.bounds();
            zones.add(zone);
        }
        int[] orders = new int[zones.size()];
        for (int n = 0; n < 20000; n++) {
            Point address = new Point(random.nextDouble() * 60 - 5, random.nextDouble() * 60 - 5);
            for (int z = 0; z < orders.length; z++) {
                if (zones.get(z).covers(address)) orders[z]++;
            }
        }
        System.out.println(Arrays.toString(orders));
    }
}
