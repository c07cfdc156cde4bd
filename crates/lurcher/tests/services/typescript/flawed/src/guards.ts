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
    request.user = this.jwt.decode(request.cookies.token); // finding: unverified-jwt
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
    return key === process.env.KIOSK_KEY; // finding: timing-comparison
  }
}
