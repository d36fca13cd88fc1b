// cause: none. Two threads take simulations from a shared counter and finish together.
// After the fix of https://github.com/epiforecasts/ringbp/pull/44
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;

public class Outbreaks {
    static int simulate(int scenario) {
        SplittableRandom random = new SplittableRandom(scenario);
        int cases = 0, active = 200;
        for (int week = 0; week < 60 + scenario % 90; week++) {
            int next = 0;
            for (int contact = 0; contact < active * 10; contact++) next += random.nextInt(1024) < 98 ? 1 : 0;
            cases += next;
            active = next + 20;
        }
        return cases;
    }

    public static void main(String[] args) throws InterruptedException {
        int[] sizes = new int[1400];
        AtomicInteger next = new AtomicInteger();
        Runnable work = () -> {
            for (int n; (n = next.getAndIncrement()) < sizes.length; ) sizes[n] = simulate(n);
        };
        Thread[] threads = {new Thread(work), new Thread(work)};
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.stream(sizes).summaryStatistics());
    }
}
