import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.security.access.*;

/** HBase's own client, for tests. A line is a command and its arguments, and is answered by one line. Words are in Base64. */
public class HBaseShell {
  static Connection connection;
  static Admin admin;
  static List<byte[]> answer;

  public static void main(String[] unused) throws Throwable {
    connection = ConnectionFactory.createConnection();
    admin = connection.getAdmin();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Deque<byte[]> words = new ArrayDeque<>();
      for (String word : line.split(" ", -1)) words.add(Base64.getDecoder().decode(word));
      answer = new ArrayList<>();
      StringBuilder output = new StringBuilder("done");
      try {
        run(text(words.pop()), text(words.pop()), words);
      } catch (Exception error) {
        output = new StringBuilder("failed");
        say(error);
      }
      for (byte[] word : answer) output.append(' ').append(Base64.getEncoder().encodeToString(word));
      System.out.println(output);
    }
    System.exit(0);
  }

  static void run(String command, String subject, Deque<byte[]> words) throws Throwable {
    TableName name = TableName.valueOf(subject);
    switch (command) {
      case "namespace": // and who may do what in it
        admin.createNamespace(NamespaceDescriptor.create(subject).build());
        // Falls through.
      case "grant":
        while (!words.isEmpty()) {
          String user = text(words.pop());
          AccessControlClient.grant(connection, subject, user, new Permission(words.pop()).getActions());
        }
        break;
      case "tables":
        for (TableName table : admin.listTableNamesByNamespace(subject)) say(table.getQualifierAsString());
        break;
      case "create": // families with commas, then the keys to split at
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
        for (String family : text(words.pop()).split(",")) table.setColumnFamily(ColumnFamilyDescriptorBuilder.of(family));
        admin.createTable(table.build(), words.isEmpty() ? null : words.toArray(new byte[0][]));
        break;
      case "describe":
        say(admin.getRegions(name).size());
        for (ColumnFamilyDescriptor family : admin.getDescriptor(name).getColumnFamilies()) {
          say(family.getNameAsString() + " " + family.getCompressionType());
        }
        break;
      case "put": // each cell's row, family, qualifier, time or nothing, and value
        try (BufferedMutator mutator = connection.getBufferedMutator(name)) {
          while (!words.isEmpty()) {
            byte[] row = words.pop(), family = words.pop(), qualifier = words.pop(), time = words.pop();
            long stamp = time.length == 0 ? HConstants.LATEST_TIMESTAMP : Long.parseLong(text(time));
            mutator.mutate(new Put(row).addColumn(family, qualifier, stamp, words.pop()));
          }
        }
        break;
      case "scan": // answers each cell's row, family, qualifier and value
        for (Result result : connection.getTable(name).getScanner(new Scan())) {
          for (Cell cell : result.rawCells()) {
            Collections.addAll(answer, result.getRow(), CellUtil.cloneFamily(cell), CellUtil.cloneQualifier(cell), CellUtil.cloneValue(cell));
          }
        }
        break;
      case "split":
        int before = admin.getRegions(name).size();
        admin.split(name, words.pop());
        while (admin.getRegions(name).size() <= before) Thread.sleep(20);
        break;
      case "disable":
        admin.disableTable(name);
        break;
      case "drop":
        if (admin.tableExists(name)) {
          admin.disableTable(name);
          admin.deleteTable(name);
        }
        break;
      case "load": // a file, then the qualifiers
        load(name, text(words.pop()), words.toArray(new byte[0][]));
        break;
      case "total":
        total(name);
        break;
      default:
        throw new IllegalArgumentException(command);
    }
  }

  /** The file has the values of each row, the first of which is its key: a length or -1, then the bytes. */
  static void load(TableName name, String file, byte[][] qualifiers) throws IOException {
    byte[] family = "d".getBytes(UTF_8);
    try (DataInputStream input = new DataInputStream(new BufferedInputStream(new FileInputStream(file), 1 << 20));
        BufferedMutator mutator = connection.getBufferedMutator(name)) {
      for (int keyLength; (keyLength = input.readInt()) >= 0; ) {
        Put put = null;
        for (byte[] qualifier : qualifiers) {
          int length = put == null ? keyLength : input.readInt();
          if (length < 0) continue;
          byte[] value = new byte[length];
          input.readFully(value);
          put = (put == null ? new Put(value) : put).addColumn(family, qualifier, value);
        }
        mutator.mutate(put);
      }
    }
  }

  /** Answers the number of rows, and of their values' bytes. */
  static void total(TableName name) throws IOException {
    long rows = 0, bytes = 0;
    for (Result result : connection.getTable(name).getScanner(new Scan().setCacheBlocks(false))) {
      rows++;
      for (Cell cell : result.rawCells()) bytes += cell.getValueLength();
    }
    say(rows);
    say(bytes);
  }

  static void say(Object value) {
    answer.add(value.toString().getBytes(UTF_8));
  }

  static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
