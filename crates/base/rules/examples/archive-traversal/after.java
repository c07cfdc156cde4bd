import java.io.IOException;
import java.nio.file.*;
import java.util.zip.*;

class Themes {
    private static final Path FOLDER = Path.of("/srv/themes");

    void install(ZipInputStream archive) throws IOException {
        for (ZipEntry entry; (entry = archive.getNextEntry()) != null; ) {
            Path target = FOLDER.resolve(entry.getName()).normalize();
            if (!target.startsWith(FOLDER)) {
                throw new IOException("An entry lies outside the folder");
            }
            Files.copy(archive, target);
        }
    }
}
