// cause: none. A transition matrix is squared a few times: each product is needed, and different.
// A look-alike of the nested loops in https://github.com/TrainingByPackt/Data-Structures-and-Algorithms-in-Java/issues/7
import java.util.*;

public class MarkovSteps {
    static double[][] square(double[][] m) {
        double[][] product = new double[m.length][m.length];
        for (int i = 0; i < m.length; i++) {
            double[] row = product[i];
            for (int k = 0; k < m.length; k++) {
                double weight = m[i][k];
                double[] other = m[k];
                for (int j = 0; j < row.length; j++) row[j] += weight * other[j];
            }
        }
        return product;
    }

    public static void main(String[] args) {
        Random random = new Random(2);
        double[][] chain = new double[700][];
        for (int i = 0; i < chain.length; i++) {
            double[] weights = random.doubles(chain.length).toArray();
            weights[i] += 100000;
            double sum = Arrays.stream(weights).sum();
            chain[i] = Arrays.stream(weights).map(weight -> weight / sum).toArray();
        }
        for (int doubling = 0; doubling < 6; doubling++) chain = square(chain);
        System.out.printf(Locale.ROOT, "%.6f %.6f%n", chain[0][0], chain[0][1]);
    }
}
