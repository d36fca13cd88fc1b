// cause: round-trips. Each item's feature is asked for and awaited alone; fixed, a page's keys go together.
// After https://github.com/metarank/metarank/issues/900
import java.io.*;
import java.net.*;
import java.util.Arrays;

public class FeatureStore {
    static DataInputStream input(Socket socket) throws IOException {
        return new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    static DataOutputStream output(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        return new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    }

    static void serve(ServerSocket listener) {
        try (Socket socket = listener.accept()) {
            DataInputStream in = input(socket);
            DataOutputStream out = output(socket);
            for (int count; (count = in.readInt()) > 0; out.flush()) {
                while (count-- > 0) out.writeInt(in.readUTF().hashCode() * 40503 >>> 20);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws IOException {
        int batch = args.length > 0 && args[0].equals("fixed") ? 200 : 1;
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = new ServerSocket(0, 1, loopback);
             Socket socket = new Socket(loopback, listener.getLocalPort())) {
            new Thread(() -> serve(listener)).start();
            DataInputStream in = input(socket);
            DataOutputStream out = output(socket);
            long medians = 0;
            for (int page = 0; page < 250; page++) {
                int[] clicks = new int[200];
                for (int at = 0; at < clicks.length; at += batch) {
                    out.writeInt(batch);
                    for (int i = at; i < at + batch; i++) out.writeUTF("clicks/" + (page * 131 + i * 17));
                    out.flush(); // HERE
                    for (int i = at; i < at + batch; i++) clicks[i] = in.readInt(); // HERE
                }
                Arrays.sort(clicks);
                medians += clicks[100];
            }
            out.writeInt(0);
            out.flush();
            System.out.println(medians);
        }
    }
}
