import java.security.GeneralSecurityException;
import javax.crypto.*;

class Vault {
    record Sealed(byte[] nonce, byte[] data) {}

    Sealed seal(SecretKey key, byte[] data) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, key);
        return new Sealed(cipher.getIV(), cipher.doFinal(data));
    }
}
