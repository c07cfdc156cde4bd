package expenses;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestTemplate;

@Service
public class Screening {
    private static final Logger LOG = LoggerFactory.getLogger(Screening.class);
    private final RestTemplate http = new RestTemplate();

    public boolean isBlocked(String payee) {
        try {
            return !"clear".equals(http.getForObject("https://sanctions.example.com/payees/{id}", String.class, payee));
        } catch (RestClientException error) {
            LOG.warn("The sanctions service did not answer", error);
            return true;
        }
    }
}
