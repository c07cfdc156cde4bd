import java.security.MessageDigest

fun isIntact(download: ByteArray, expected: ByteArray): Boolean =
    MessageDigest.getInstance("SHA-256").digest(download).contentEquals(expected)
