package bikeshare

import java.time.Duration

private const val CENTS_PER_QUARTER = 75L

fun fareFor(length: Duration): Long {
    val startedQuarters = (length.toSeconds() + 899) / 900
    return startedQuarters * CENTS_PER_QUARTER
}
