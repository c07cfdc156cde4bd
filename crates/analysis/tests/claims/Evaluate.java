import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Runs each call on the texts of one line. runners.py fills in the two comments. */
public class Evaluate {
    interface Call {
        Object on(String x) throws Throwable;
    }

    /* prelude */

    static final Call[] CALLS = {/* calls */};

    static String outcome(Call call, String text) {
        try {
            Object result = call.on(text);
            byte[] bytes = result instanceof byte[] given ? given : bytes(result == null ? "" : result.toString());
            return HexFormat.of().formatHex(bytes);
        } catch (Throwable refused) {
            return "!";
        }
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (Call call : CALLS) {
            var outcomes = new StringJoiner(",");
            for (String text : input.readLine().split(",", -1)) {
                outcomes.add(outcome(call, new String(HexFormat.of().parseHex(text), StandardCharsets.UTF_8)));
            }
            System.out.println(outcomes);
        }
    }
}
