// cause: none. The patterns that turn archive names into module names are compiled once, and each name is new.
// After the fix in https://github.com/classgraph/classgraph/pull/900
import java.util.*;
import java.util.regex.*;

public class ModuleNames {
    private static final Pattern VERSION = Pattern.compile("-(\\d+)\\.");
    private static final Pattern SEPARATORS = Pattern.compile("[^A-Za-z0-9]+");

    record Module(String name, int major) {}

    static Module describe(String path) {
        String file = path.substring(path.lastIndexOf('/') + 1);
        Matcher version = VERSION.matcher(file);
        if (!version.find()) return new Module(file, 0);
        String name = SEPARATORS.matcher(file.substring(0, version.start())).replaceAll(".");
        return new Module(name, Integer.parseInt(version.group(1)));
    }

    public static void main(String[] args) {
        String[] projects = {"commons-text", "http_client", "json--core", "metrics", "yaml-reader"};
        Map<Integer, Long> lettersByMajor = new TreeMap<>();
        for (int n = 0; n < 800000; n++) {
            Module module = describe("repository/lib/" + projects[n % 5] + n + "-" + n % 7 + "." + n % 30 + ".jar");
            lettersByMajor.merge(module.major(), (long) module.name().length(), Long::sum);
        }
        System.out.println(lettersByMajor);
    }
}
