import java.security.MessageDigest

fun isIntact(download: ByteArray, expected: ByteArray): Boolean =
    MessageDigest.getInstance("MD5").digest(download).contentEquals(expected)
