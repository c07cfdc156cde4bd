import { randomBytes } from "node:crypto";

export function startReset(user: { resetToken?: string }): void {
  user.resetToken = randomBytes(32).toString("base64url");
}
