/* An angle as n pi/2 + r, with |r| <= pi/4, and its sine, cosine and tangent. */

typedef struct {
    word quadrant; /* n, in the low bits */
    real rest;
} Angle;

STEP real sine_of_rest(Angle angle) { return angle.rest * sin_series(angle.rest * angle.rest); }
STEP real cosine_of_rest(Angle angle) { return cos_series(angle.rest * angle.rest); }

/* The quadrant's bits 0 and 1, moved to the sign bit. */
STEP word swap_bit(Angle angle) { return angle.quadrant << (REAL_WIDTH - 1); }
STEP word sign_bit(Angle angle) { return angle.quadrant << (REAL_WIDTH - 2); }

STEP real sine(Angle angle)
{
    real s = sine_of_rest(angle), c = cosine_of_rest(angle);
    return negated_by((signed_word)swap_bit(angle) < 0 ? c : s, sign_bit(angle));
}

STEP real cosine(Angle angle)
{
    real s = sine_of_rest(angle), c = cosine_of_rest(angle);
    return negated_by((signed_word)swap_bit(angle) < 0 ? -s : c, sign_bit(angle));
}

STEP real tangent(Angle angle)
{
    real s = sine_of_rest(angle), c = cosine_of_rest(angle);
    bool swap = (signed_word)swap_bit(angle) < 0;
    return (swap ? c : s) / (swap ? -s : c);
}
