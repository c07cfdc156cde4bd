import java.io.IOException;
import java.nio.file.*;
import java.util.zip.*;

class Themes {
    private static final Path FOLDER = Path.of("/srv/themes");

    void install(ZipInputStream archive) throws IOException {
        for (ZipEntry entry; (entry = archive.getNextEntry()) != null; ) {
            Files.copy(archive, FOLDER.resolve(entry.getName()));
        }
    }
}
