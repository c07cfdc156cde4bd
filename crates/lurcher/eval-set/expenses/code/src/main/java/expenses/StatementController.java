package expenses;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Map;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class StatementController {
    @PostMapping("/card-statements/fields")
    public int countFields(@RequestBody String statement) throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        mapper.findAndRegisterModules();
        Object parsed = mapper.readValue(statement, Object.class);
        return parsed instanceof Map<?, ?> fields ? fields.size() : 0;
    }
}
