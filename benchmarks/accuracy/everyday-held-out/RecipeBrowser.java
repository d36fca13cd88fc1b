// cause: quadratic. Each recipe is looked for in the list of those already registered; fixed, in a hash set.
// After https://github.com/EternalBlueFlame/Traincraft-5/pull/360
import java.util.*;

public class RecipeBrowser {
    record Recipe(String output, String input, int amount) {}

    private final Collection<Recipe> known;
    private final Map<String, Integer> uses = new TreeMap<>();

    RecipeBrowser(boolean fixed) {
        known = fixed ? new HashSet<>() : new ArrayList<>();
    }

    void register(Recipe recipe) {
        if (known.contains(recipe)) return; // HERE
        known.add(recipe);
        uses.merge(recipe.input(), recipe.amount(), Integer::sum);
    }

    static List<Recipe> loadMod(int mod) {
        String[] materials = {"iron", "copper", "tin", "oak", "steel", "glass", "coal"};
        Random random = new Random(mod);
        List<Recipe> recipes = new ArrayList<>();
        for (int i = 0; i < 400; i++) {
            String output = i % 10 == 0 ? "base:plate_" + i : "mod" + mod + ":part_" + i;
            recipes.add(new Recipe(output, materials[random.nextInt(materials.length)], 1 + random.nextInt(4)));
        }
        return recipes;
    }

    public static void main(String[] args) {
        RecipeBrowser browser = new RecipeBrowser(args.length > 0 && args[0].equals("fixed"));
        for (int mod = 0; mod < 65; mod++) {
            for (Recipe recipe : loadMod(mod)) browser.register(recipe); // HERE
        }
        System.out.println(browser.known.size() + " recipes use " + browser.uses);
    }
}
