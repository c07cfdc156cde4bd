export function startReset(user: { resetToken?: string }): void {
  user.resetToken = Math.random().toString(36).slice(2);
}
