package expenses;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Principal;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.multipart.MultipartFile;

@RestController
public class ReceiptController {
    private static final Path ROOT = Path.of("/srv/expenses/receipts");

    private final Claims claims;

    ReceiptController(Claims claims) {
        this.claims = claims;
    }

    @PostMapping("/claims/{id}/receipts")
    public void attach(@PathVariable Long id, @RequestParam MultipartFile archive, Principal caller) throws IOException {
        Claim claim = claims.findByIdAndOwner(id, caller.getName()).orElseThrow();
        Path folder = Files.createDirectories(ROOT.resolve(claim.id.toString()));
        try (ZipInputStream zip = new ZipInputStream(archive.getInputStream())) {
            ZipEntry entry;
            for (int count = 0; count < 20 && (entry = zip.getNextEntry()) != null; count++) {
                Path target = folder.resolve(entry.getName()).normalize();
                if (target.startsWith(folder) && target.toString().endsWith(".pdf")) {
                    Files.write(target, zip.readNBytes(2_000_000));
                }
            }
        }
    }

    @PostMapping(value = "/invoices/total", produces = "text/plain")
    public String total(InputStream body) throws Exception {
        DocumentBuilderFactory factory = DocumentBuilderFactory.newInstance();
        factory.setXIncludeAware(false);
        factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        var invoice = factory.newDocumentBuilder().parse(body);
        return invoice.getElementsByTagName("PayableAmount").item(0).getTextContent();
    }
}
