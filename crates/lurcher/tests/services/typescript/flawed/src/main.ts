import { NestFactory } from '@nestjs/core';
import cookieParser from 'cookie-parser';
import helmet from 'helmet';
import { AppModule } from './app.module';

async function bootstrap() {
  const app = await NestFactory.create(AppModule);
  app.use(helmet({ frameguard: false })); // finding: missing-security-header
  app.enableCors({ origin: true, credentials: true }); // finding: permissive-cors
  app.use(cookieParser());
  await app.listen(3000);
}

void bootstrap();
