// cause: round-trips. The state of each task in a group is asked for and awaited alone; fixed, the group's at once.
// After https://github.com/RichardKnop/machinery/pull/41
import java.io.*;
import java.net.*;
import java.util.*;

public class TaskGroups {
    static class Connection {
        final BufferedReader in;
        final OutputStream out;

        Connection(Socket socket) throws IOException {
            socket.setTcpNoDelay(true);
            in = new BufferedReader(new InputStreamReader(socket.getInputStream()));
            out = socket.getOutputStream();
        }

        String[] get(List<String> keys) throws IOException {
            out.write((String.join(" ", keys) + "\n").getBytes()); // HERE
            return in.readLine().split(" "); // HERE
        }
    }

    static void serve(ServerSocket listener) {
        try (Socket socket = listener.accept()) {
            Connection client = new Connection(socket);
            for (String line; (line = client.in.readLine()) != null; ) {
                StringJoiner reply = new StringJoiner(" ", "", "\n");
                for (String key : line.split(" ")) reply.add(key.hashCode() % 199 == 0 ? "PENDING" : "DONE");
                client.out.write(reply.toString().getBytes());
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static List<String> states(Connection store, List<String> tasks, boolean together) throws IOException {
        if (together) return List.of(store.get(tasks));
        List<String> states = new ArrayList<>();
        for (String task : tasks) states.add(store.get(List.of(task))[0]); // HERE
        return states;
    }

    public static void main(String[] args) throws IOException {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = new ServerSocket(0, 1, loopback);
                Socket socket = new Socket(loopback, listener.getLocalPort())) {
            new Thread(() -> serve(listener)).start();
            Connection store = new Connection(socket);
            int finished = 0;
            for (int group = 0; group < 600; group++) {
                List<String> tasks = new ArrayList<>();
                for (int task = 0; task < 80; task++) tasks.add("task:" + group + ":" + task);
                if (!states(store, tasks, fixed).contains("PENDING")) finished++;
            }
            System.out.println(finished + " groups finished");
        }
    }
}
