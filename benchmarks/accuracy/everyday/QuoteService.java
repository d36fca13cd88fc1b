// cause: nagle. A request's length and its body are written apart; fixed, through one buffer.
// After https://github.com/helidon-io/helidon/pull/6491
import java.io.*;
import java.net.*;

public class QuoteService {
    static void serve(ServerSocket listener) {
        try (Socket socket = listener.accept()) {
            InputStream in = socket.getInputStream();
            for (int length; (length = in.read()) > 0; ) {
                String parcel = new String(in.readNBytes(length)); // HERE
                int grams = Integer.parseInt(parcel.substring(parcel.indexOf('=') + 1));
                socket.getOutputStream().write((350 + grams / 20 + "\n").getBytes());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = new ServerSocket(0, 1, loopback);
             Socket socket = new Socket(loopback, listener.getLocalPort())) {
            new Thread(() -> serve(listener)).start();
            OutputStream out = socket.getOutputStream();
            if (args.length > 0 && args[0].equals("fixed")) out = new BufferedOutputStream(out);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream()));
            int pence = 0;
            for (int parcel = 0; parcel < 25; parcel++) {
                byte[] body = ("grams=" + (parcel * 731 % 5000)).getBytes();
                out.write(body.length);
                out.write(body); // HERE
                out.flush();
                pence += Integer.parseInt(in.readLine()); // HERE
            }
            System.out.println(pence);
        }
    }
}
