import { timingSafeEqual } from 'node:crypto';
import { CanActivate, createParamDecorator, ExecutionContext, Injectable, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';

export const CallerId = createParamDecorator(
  (_: unknown, context: ExecutionContext): number => context.switchToHttp().getRequest().user.sub,
);

@Injectable()
export class MemberGuard implements CanActivate {
  constructor(private readonly jwt: JwtService) {}

  async canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    request.user = await this.jwt.verifyAsync(request.cookies.token).catch(() => null);
    if (!request.user) throw new UnauthorizedException();
    return true;
  }
}

@Injectable()
export class LibrarianGuard implements CanActivate {
  canActivate(context: ExecutionContext) {
    return context.switchToHttp().getRequest().user.role === 'librarian';
  }
}

@Injectable()
export class KioskGuard implements CanActivate {
  canActivate(context: ExecutionContext) {
    const key: string = context.switchToHttp().getRequest().headers['x-api-key'] ?? '';
    const [given, expected] = [Buffer.from(key), Buffer.from(process.env.KIOSK_KEY!)];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }
}
